package session

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/hkdf"
	"crypto/sha256"
	"fmt"
)

// digest is what the database finds a session by.
func digest(token string) []byte {
	sum := sha256.Sum256([]byte(token))
	return sum[:]
}

// cipherOf has a key that only a session's token gives, and its digest does not. The label is a stored format.
func cipherOf(token string) (cipher.AEAD, error) {
	key, err := hkdf.Key(sha256.New, []byte(token), nil, "huginn session 1", 32)
	if err != nil {
		return nil, err
	}
	block, err := aes.NewCipher(key)
	if err != nil {
		return nil, err
	}
	return cipher.NewGCMWithRandomNonce(block)
}

func seal(token, secret string) ([]byte, error) {
	aead, err := cipherOf(token)
	if err != nil {
		return nil, fmt.Errorf("encrypt a session: %w", err)
	}
	return aead.Seal(nil, nil, []byte(secret), nil), nil
}

func unseal(token string, sealed []byte) (string, error) {
	aead, err := cipherOf(token)
	var secret []byte
	if err == nil {
		secret, err = aead.Open(nil, nil, sealed, nil)
	}
	if err != nil {
		return "", fmt.Errorf("decrypt a session: %w", err)
	}
	return string(secret), nil
}
